"""What every kind of program, search and problem needs to be named in settings, and found."""
