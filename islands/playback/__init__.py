"""One episode, turn by turn: its table, its pictures, and the file in which a run keeps both."""
