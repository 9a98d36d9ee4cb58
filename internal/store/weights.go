package store

import "github.com/janitor/janitor/internal/sys/fsx"

// weightsFile remembers the bytes that each sweep has in the trash. All of it
// can be measured again, so it needs no lock, and errors are dropped.
type weightsFile struct {
	Version int           `json:"version"`
	Bytes   map[int]int64 `json:"bytes"`
}

const weightsName = "weights.json"

// Weights returns what [Store.SaveWeights] was last given.
func (s Store) Weights() map[int]int64 {
	var file weightsFile
	_ = fsx.LoadJSON(s.Path(weightsName), formatVersion, &file)
	return file.Bytes
}

// SaveWeights remembers the bytes of sweeps.
func (s Store) SaveWeights(bytes map[int]int64) {
	_ = fsx.SaveJSON(s.Path(weightsName), weightsFile{formatVersion, bytes})
}

// ForgetWeights is for when something has left a sweep's trash.
func (s Store) ForgetWeights() { _ = fsx.Unlink(s.Path(weightsName)) }
