"""What is particular to data whose rows are points of curves."""
