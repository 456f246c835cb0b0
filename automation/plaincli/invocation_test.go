package plaincli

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

func TestNoArgumentsLeaveTheClustersStack(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"destroy -ys b", "destroy -ysb", "destroy -ys=b", "destroy -s b", "destroy --stack=b", "-Qs b destroy", "up -yC /tmp", "up --cwd /tmp",
		"preview --config-file other.yaml", "config get x --config-file=other.yaml", "up --remote", "preview -js b",
		"stack select b", "stack unselect", "stack init b", "stack create b", "stack rename b", "stack migrate file:///tmp", "stack --show-ids select b",
		"stack rm b", "stack remove --yes b", "stack delete -yf b", "stack rm --color never b", "stack rm --yes -- b", "stack  rm b", "--yes stack rm b",
		"cancel b", "cancel --yes b", "state move --source b --dest c urn", "state mv urn", "state upgrade", "config cp -d b", "config copy",
		"up template", "up --yes template", "up --client -m template", "up -ym -m template", "preview https://example.com/x.git", "destroy -y url", "refresh url",
		"login file:///tmp", "logout", "new aws-go", "project new", "plugin rm --all", "logs rm --all", "unheard-of",
	} {
		err := Invocation{Cluster: "a", Args: strings.Split(command, " ")}.checkScope()
		if err == nil || !strings.Contains(err.Error(), "would leave the stack of a") {
			t.Errorf("pulumi %s: got %v", command, err)
		}
	}
	for _, command := range []string{
		"destroy -yf", "up --yes --skip-preview --refresh", "up -ym message -t urn --parallel 4", "up -m=fixes --message fixes", "refresh --yes -p 2",
		"preview --diff --save-plan plan.json", "--color never -v=3 stack output --json network", "stack", "stack --show-ids", "stack tag set a b",
		"stack rm --yes --force", "cancel --yes", "state delete urn --yes", "stack import --file state.json", "import type name id",
		"config get berth:spec", "stack select --help", "help stack select", "-h", "version",
	} {
		if err := (Invocation{Cluster: "a", Args: strings.Fields(command)}).checkScope(); err != nil {
			t.Errorf("pulumi %s: %v", command, err)
		}
	}
}
