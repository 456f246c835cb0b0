package automation

import (
	"strings"
	"testing"
)

func TestOnlyWhatSurelyReadsNeedsNoUnsafe(t *testing.T) {
	t.Parallel()
	for writes, commands := range map[bool][]string{
		false: {
			"preview --diff", "--non-interactive preview", "--color never -v=3 stack output --json", "stack", "stack --show-ids", "stack tag ls",
			"stack --color never tag get up", "config --show-secrets", "config get --path berth:spec", "up --help", "-h", "logs --since=1h",
		},
		true: {
			"up --yes", "--non-interactive up", "--color preview up", "--message preview up", "up --message --help", "up --help=false", "up preview",
			"stack rm", "stack --show-ids rm", "stack --json output rm", "stack tag set a b", "stack tag rm get", "config set get x", "config env add ls",
			"state delete x", "logs rm", "plugin install ls", "cancel", "unheard-of",
		},
	} {
		for _, command := range commands {
			if got := (Invocation{Args: strings.Fields(command)}).writes(); got != writes {
				t.Errorf("pulumi %s: writes is %t", command, got)
			}
		}
	}
}
