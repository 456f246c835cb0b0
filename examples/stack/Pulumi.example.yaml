config:
  berth:spec:
    aws: {region: us-east-1, account: "123456789012"}
    network:
      cidr: 10.40.0.0/16
      zones: [us-east-1a, us-east-1b]
      egress: Single
    endpointAccess: Private
    tags: {team: payments, cost-center: "0042"} # Pulumi would read it as a number without the quotes.
