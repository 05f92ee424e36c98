"""What is particular to data whose input is a spectrum."""
