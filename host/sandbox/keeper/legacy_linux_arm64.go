package keeper

func harmlessLegacyCalls() []uint32 { return nil }
