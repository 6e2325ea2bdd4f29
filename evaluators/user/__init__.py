"""Running users' code: the compile check, the guards and the uncompiled path."""
