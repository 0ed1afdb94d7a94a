package nm

// inMemory is false where containers have no memory limit to count files against.
func inMemory(string) bool { return false }
