package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Parse reads a policy as IAM returns it. It fails for a policy that a Document cannot hold in full.
func Parse(text string) (Document, error) {
	var outer struct {
		Document
		Statement json.RawMessage `json:"Statement"`
	}
	if err := decodeWhole([]byte(text), &outer); err != nil {
		return Document{}, err
	}
	statements := outer.Statement
	if bytes.HasPrefix(statements, []byte("{")) {
		statements = slices.Concat([]byte("["), statements, []byte("]")) // IAM takes a lone statement without a list.
	}
	return outer.Document, decodeWhole(statements, &outer.Document.Statement)
}

func decodeWhole(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

// ReadTrust says whom a trust policy lets in. It fails unless that is only AWS services, and service accounts of one
// issuer by their exact names. The issuer has no Audiences if the policy accepts all that its provider does.
func ReadTrust(doc Document) (Trusted, error) {
	var trusted Trusted
	for _, statement := range doc.Statement {
		principal := statement.Principal
		var err error
		switch {
		case statement.Effect != "Allow" || principal == nil || len(statement.NotAction)+len(statement.Resource)+len(statement.NotResource) > 0:
			err = errors.New("has a statement that does more than let someone in")
		case len(principal.AWS) > 0:
			err = fmt.Errorf("trusts %s, which is neither a service account nor an AWS service", principal.AWS[0])
		case len(principal.Federated) == 0:
			err = trusted.readServices(statement)
		default:
			err = trusted.readTokens(statement)
		}
		if err != nil {
			return Trusted{}, err
		}
	}
	trusted.ServiceAccounts = set(trusted.ServiceAccounts)
	trusted.Services = set(trusted.Services)
	if len(trusted.ServiceAccounts)+len(trusted.Services) == 0 {
		return Trusted{}, errors.New("trusts nobody")
	}
	return trusted, nil
}

func (t *Trusted) readServices(statement Statement) error {
	other := func(action string) bool { return action != "sts:AssumeRole" && action != "sts:TagSession" }
	if len(statement.Condition) > 0 || !slices.Contains(statement.Action, "sts:AssumeRole") || slices.ContainsFunc(statement.Action, other) {
		return fmt.Errorf("trusts %s with a condition or an action that a spec has no field for", strings.Join(statement.Principal.Service, " and "))
	}
	t.Services = append(t.Services, statement.Principal.Service...)
	return nil
}

func (t *Trusted) readTokens(statement Statement) error {
	provider := statement.Principal.Federated[0]
	tokens := Issued{ProviderARN: provider, IssuerURL: IssuerURL(provider)}
	switch {
	case tokens.IssuerURL == provider || !slices.Equal(statement.Action, Strings{"sts:AssumeRoleWithWebIdentity"}):
		return fmt.Errorf("trusts %s by other means than an OIDC provider's tokens", provider)
	case len(statement.Principal.Federated) > 1 || len(statement.Principal.Service) > 0 || len(t.Issuers) > 0 && t.Issuers[0].ProviderARN != provider:
		return errors.New("trusts more than one issuer")
	}
	var subjects []string
	for operator, conditions := range statement.Condition {
		for key, values := range conditions {
			exact := operator == "StringEquals" || operator == "StringLike" && !strings.ContainsAny(strings.Join(values, ""), "*?")
			switch {
			case exact && key == Issuer(tokens.IssuerURL)+":sub" && subjects == nil:
				subjects = values
			case exact && key == Issuer(tokens.IssuerURL)+":aud" && tokens.Audiences == nil:
				tokens.Audiences = set(values)
			default:
				return errors.New("has a wildcard, or a condition on more than the tokens' sub and aud")
			}
		}
	}
	if len(t.Issuers) > 0 && !slices.Equal(t.Issuers[0].Audiences, tokens.Audiences) {
		return errors.New("accepts different audiences from different service accounts")
	}
	t.Issuers = []Issued{tokens}
	return t.readSubjects(subjects)
}

func (t *Trusted) readSubjects(subjects []string) error {
	if len(subjects) == 0 {
		return errors.New("trusts every service account of its issuer")
	}
	for _, subject := range subjects {
		account, isAccount := strings.CutPrefix(subject, "system:serviceaccount:")
		if !isAccount {
			return fmt.Errorf("trusts the subject %s, which is no service account", subject)
		}
		t.ServiceAccounts = append(t.ServiceAccounts, strings.Replace(account, ":", "/", 1))
	}
	return nil
}
