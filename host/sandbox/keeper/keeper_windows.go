package keeper

// TakeOver does nothing on Windows, where a job object owns each tree.
func TakeOver() {}
