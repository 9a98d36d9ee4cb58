package report

// Cause is a sort of thing that needs a person.
type Cause string

// The causes.
const (
	SpinningOrphan Cause = "spinning-orphan" // a process that has outlived its agent keeps a core busy
	RunawayFile    Cause = "runaway-file"    // such a process writes a file that grows fast
	FullDisk       Cause = "full-disk"       // a disk is short of room after a sweep
)

var causes = []Cause{SpinningOrphan, RunawayFile, FullDisk}

// Notice is one thing that an unattended sweep has met, and cannot mend.
type Notice struct {
	Cause Cause `json:"cause"`
	// Key is the same for as long as it is the same thing.
	Key string `json:"-"`
	// Text says what it is, with names from outside, and Fix is the command to go on with.
	Text string `json:"text"`
	Fix  string `json:"fix"`
}
