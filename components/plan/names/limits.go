package names

// BalancerLimit is the length of a load balancer's or target group's name.
const BalancerLimit = 32
