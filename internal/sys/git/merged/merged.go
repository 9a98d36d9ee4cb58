// Package merged proves that all that a line of commits changed is in a trunk.
// It goes by object ids and bytes, never by patch ids, which ignore white space
// and binary files. However many tips it is asked about, it starts a fixed
// number of git processes, writes nothing and fetches nothing. It imports only git and human.
package merged

import (
	"context"
	"fmt"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/git"
)

// How is a sort of proof. The empty one is none.
type How string

// The proofs, in the order in which they are tried.
const (
	// Ancestor is a tip that the trunk descends from.
	Ancestor How = "ancestor"
	// Rebased is a commit of the trunk for each of the tip's own, in their order.
	Rebased How = "rebased"
	// Squashed is one commit of the trunk that makes all of the tip's changes, and no other.
	Squashed How = "squashed"
	// SameFiles is a trunk that now has every file that the tip's commits touched, as the tip has it.
	SameFiles How = "same-files"
)

// Proof is what is known of one tip.
type Proof struct {
	How How
	// Trunk names the trunk that has the changes, and Commit the commit there that completed them.
	Trunk, Commit string
	// Own counts the tip's commits that are in no trunk.
	Own int
	// Doubt says why the changes could not all be compared, in a repository that is in order.
	Doubt string
	// Err is why nothing is known.
	Err error
}

// String gives the proof, or what stands in its place, as a part of a sentence.
func (p Proof) String() string {
	const abbreviated = 12
	where := p.Trunk + " at " + p.Commit[:min(len(p.Commit), abbreviated)]
	if p.How == Squashed && p.Own == 1 {
		return "rebased or squashed into " + where
	}
	switch p.How {
	case Ancestor:
		return "merged, as an ancestor of " + where
	case Squashed:
		return "squashed into " + where
	case Rebased:
		return "rebased commit by commit onto " + where
	case SameFiles:
		return "squashed: every file that it changed is the same in " + where
	}
	text := "it has " + human.Count(p.Own, "commit") + " that no trunk has"
	if p.Doubt != "" {
		text += " (" + p.Doubt + ")"
	}
	return text
}

// Prove returns a proof for each tip, by its object id.
func Prove(ctx context.Context, repo *git.Repo, trunks []Trunk, tips []string) map[string]Proof {
	proofs := make(map[string]Proof, len(tips))
	if len(tips) == 0 {
		return proofs
	}
	g, err := readGraph(ctx, repo, trunks, tips)
	var open []*line
	for _, tip := range tips {
		if _, seen := proofs[tip]; seen {
			continue
		}
		switch c := g.byID[tip]; {
		case err != nil:
			proofs[tip] = Proof{Err: err}
		case c == nil:
			proofs[tip] = Proof{Err: fmt.Errorf("%s is not a commit of this repository: run git fsck", tip)}
		case c.trunk != "":
			proofs[tip] = Proof{How: Ancestor, Trunk: c.trunk, Commit: c.entry.id}
		default:
			proofs[tip], open = Proof{}, append(open, g.lineOf(c))
		}
	}
	err = compare(ctx, repo, g, open)
	for _, l := range open {
		switch {
		case l.proof.How != "" || err == nil:
		case repo.Partial() && git.ExitedWith(err, statusFatal):
			l.proof.Doubt = doubtPartial
		default:
			l.proof.Err = err
		}
		proofs[l.tip.id] = l.proof
	}
	return proofs
}

// statusFatal is how git ends when it cannot read an object.
const statusFatal = 128

const (
	doubtPartial = "this partial clone lacks objects to compare"
	doubtLarge   = "some files are too large to compare"
	doubtFar     = "the trunk has gone too far since to compare all of it"
)
