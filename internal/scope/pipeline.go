package scope

import (
	"context"
	"maps"
	"slices"

	"github.com/janitor/janitor/internal/scope/contract"
	"github.com/janitor/janitor/internal/sys/git"
)

// pipeline picks among the contracts, unless one was named.
func (p *Project) pipeline() string {
	if p.opts.Contract != "" {
		return ""
	}
	return p.variable("EGG_PIPELINE_ID")
}

// ofPipeline returns those of the contracts that are the pipeline's: the one of
// its name, or else those with its pipeline_id, or a lone one that has none.
func (p *Project) ofPipeline(names []string, read func(name string) []byte) []string {
	pipeline := p.pipeline()
	if pipeline == "" || len(names) == 0 {
		return names
	}
	for _, name := range contract.Files(pipeline) {
		if slices.Contains(names, name) {
			return []string{name}
		}
	}
	lone := len(names) == 1
	names = slices.DeleteFunc(names, func(name string) bool {
		id := contract.PipelineOf(read(name))
		return id != pipeline && (id != "" || !lone)
	})
	p.passedOver = p.passedOver || len(names) == 0
	return names
}

// versionsOfPipeline is ofPipeline for a commit. That may have hundreds, so
// only those that mention the pipeline are read.
func (p *Project) versionsOfPipeline(ctx context.Context, commit string, all versions) (_ versions, failure error) {
	var (
		mentions []string
		searched bool
	)
	names := p.ofPipeline(slices.Collect(maps.Keys(all)), func(name string) []byte {
		if !searched {
			searched = true
			mentions, failure = p.Repo.Records(ctx, "", "grep", "-z", "--files-with-matches", "--fixed-strings", "-e", p.pipeline(), commit, "--", contract.Dir)
			if git.ExitedWith(failure, 1) {
				failure = nil
			}
		}
		if failure != nil || all[name].size > contract.MaxSize || len(all) > 1 && !slices.Contains(mentions, commit+":"+name) {
			return nil
		}
		var data string
		data, failure = p.Repo.Run(ctx, "", "cat-file", "blob", all[name].oid)
		return []byte(data)
	})
	maps.DeleteFunc(all, func(name string, _ blob) bool { return !slices.Contains(names, name) })
	return all, failure
}
