package inuse

func isLocked(string) bool { return false }
