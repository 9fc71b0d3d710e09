"""What each command does: the only place where the parts meet."""
