package httpapi

// makePrivate has nothing to do: a folder in the user's profile inherits its protection.
func makePrivate(string) error { return nil }
