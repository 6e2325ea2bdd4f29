"""Folders and URIs: finding them, locking them and writing to them safely."""
