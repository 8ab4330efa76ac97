package survey

import (
	"context"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

// CheckBound fails if the host's policy uses a variable that it leaves to each
// load. A survey binds none there, so it is the profile that is bad, and no skill.
func CheckBound(ctx context.Context, host *enforce.Host) error {
	_, err := host.Evaluate(ctx, &manifest.Manifest{Declared: true})
	return err
}
