package status

// The codes with which a request is refused. ReasonDestructiveChange, ReasonInUse, ReasonDeleting,
// ReasonCloudError and CodeNotFound serve as such codes too.
const (
	CodeInvalid            = "Invalid"
	CodeExists             = "AlreadyExists"
	CodeConflict           = "Conflict"
	CodeHasOrphans         = "HasOrphans"
	CodeDeletionProtected  = "DeletionProtected"
	CodeNoOutputsYet       = "NoOutputsYet"
	CodeNoPreset           = "NoPreset"
	CodeCannotExport       = "CannotExport"
	CodeNoHub              = "NoHub"
	CodeOperationEnded     = "OperationEnded"
	CodeRolloutEnded       = "RolloutEnded"
	CodePlanStale          = "PlanStale"
	CodePlanNotReady       = "PlanNotReady"
	CodeEventsExpired      = "EventsExpired"
	CodeManagedElsewhere   = "ManagedElsewhere"
	CodePreconditionFailed = "PreconditionFailed"
	CodeKeyReused          = "IdempotencyKeyReused"
	CodeBadRequest         = "BadRequest"
	CodeUnauthorized       = "Unauthorized"
	CodeForbidden          = "Forbidden"
	CodeRateLimited        = "RateLimited"
	CodeMethodNotAllowed   = "MethodNotAllowed"
	CodeTooLarge           = "TooLarge"
	CodeUnavailable        = "Unavailable"
)
