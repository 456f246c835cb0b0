package policy

// PlaceholderThumbprint is the thumbprint of an OIDC provider that needs none. Given no thumbprint, IAM
// fetches one from the issuer, and so refuses an issuer that is not published yet. The placeholder is the
// SHA-1 of no known certificate, so only the authorities that IAM trusts anyway can vouch for the issuer.
const PlaceholderThumbprint = "ffffffffffffffffffffffffffffffffffffffff"
