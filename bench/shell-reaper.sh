#!/usr/bin/env bash
# The benchmarks' rival: what a review skill does with no janitor. It goes by
# age and by name, with no second look and no undo. Run it in a repository.
shopt -s extglob

# drop_stale DIR GLOB deletes the files directly in DIR that are over a day old.
drop_stale() {
	if [[ -d $1 ]]; then
		find "$1" -maxdepth 1 -name "$2" -type f -mmin +$((24 * 60)) -delete
	fi
}

common_dir=$(git rev-parse --git-common-dir) || exit
markers=$common_dir/cr-runs

drop_stale "$markers" '*'
drop_stale "${TMPDIR:-/tmp}" 'cross-review-pr*.??????'

for ref in $(git for-each-ref --format='%(refname)' refs/cr); do
	run=${ref#refs/cr/@(pr|base)}
	if [[ $run == +([0-9])-?????? && ! -e $markers/$run ]]; then
		git update-ref -d "$ref" || exit
	fi
done
