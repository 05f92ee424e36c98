"""`python -m fitwright`."""

from fitwright.cli import main

if __name__ == "__main__":
    main()
