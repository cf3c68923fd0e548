// Package defects holds the table of known upstream defects, and the switches that make the reference show them.
package defects

// An ID names a defect.
type ID string

// The defects that code refers to.
const (
	V1WriteDropsComponents    ID = "BUG-1"
	KueueManagedAdmitted      ID = "BUG-2"
	UnguardedRules            ID = "BUG-3"
	ExportersDropped          ID = "BUG-4"
	InvalidInjection          ID = "BUG-5"
	SwitchKeepsResources      ID = "BUG-6"
	DeletedProfileBlocks      ID = "BUG-7"
	ExistingNamespaceTaken    ID = "BUG-8"
	NamespaceOutsideCache     ID = "BUG-9"
	WrongKindInMessage        ID = "BUG-10"
	GatewayBlocksAll          ID = "BUG-11"
	TransitionTimeMoves       ID = "BUG-12"
	AlertRulesMissing         ID = "BUG-13"
	ReservedDSCIName          ID = "BUG-14"
	WorkbenchNamespacePinned  ID = "BUG-15"
	QuotaFrozen               ID = "BUG-16"
	KueueOptOutReverted       ID = "BUG-17"
	PriorityClassIgnored      ID = "BUG-18"
	LoopbackLookalike         ID = "BUG-19"
	SidecarsInjected          ID = "BUG-20"
	AnyTextAsBundle           ID = "BUG-21"
	DeletingCountsAsReady     ID = "BUG-22"
	UnreadableAdmitted        ID = "BUG-23"
	ImmutabilityBypassed      ID = "BUG-24"
	DeletedComponentStaysGone ID = "BUG-25"
	DeprecatedMaaSReenabled   ID = "BUG-26"
	V1WriteMovesMaaS          ID = "BUG-27"
	V1WriteDropsSettings      ID = "BUG-28"
	SelectorBlocksUpgrade     ID = "BUG-29"
	TaggedImageWithPort       ID = "D2"
	V1beta1LosesEntries       ID = "D3"
	StaleVerification         ID = "D4"
	FailedPodWaits            ID = "D5"
	MissingImageWaits         ID = "D6"
	DeletedModuleKeepsEntry   ID = "D7"
	OneModuleStopsPreflight   ID = "D8"
	SecondValidationWaits     ID = "D9"
)

// A Kind says how the reference carries a defect.
type Kind string

// The kinds.
const (
	// Switched defects are on by default and corrected when off.
	Switched Kind = "switch"
	// Schema defects are in the published CRDs, so they are always on.
	Schema Kind = "schema"
	// Modelled defects are always on, and their scenario states what happens, not what should.
	Modelled Kind = "modelled"
	// Intermittent defects are races in the real software. The reference does not have them, and a pass does not show a fix.
	Intermittent Kind = "intermittent"
)

// A Defect is a fault of the real software.
type Defect struct {
	ID ID
	// Project is the one whose program has it, as a target file names it.
	Project string
	Kind    Kind
	Effect  string
}

// The projects that have defects.
const (
	odh = "odh"
	kmm = "kmm"
)

// Table lists the known defects.
var Table = []Defect{
	{
		ID: V1WriteDropsComponents, Project: odh, Kind: Switched,
		Effect: "Any write through v1 sets trainer, mlflowoperator and sparkoperator to Removed",
	},
	{
		ID: KueueManagedAdmitted, Project: odh, Kind: Switched,
		Effect: "Kueue Managed is refused in v1 but admitted in v2, where it never becomes ready",
	},
	{
		ID: UnguardedRules, Project: odh, Kind: Schema,
		Effect: "Two monitoring rules read absent fields, so they end in an evaluation error",
	},
	{
		ID: ExportersDropped, Project: odh, Kind: Switched,
		Effect: "Metrics exporters are dropped in silence unless metrics.storage is set",
	},
	{
		ID: InvalidInjection, Project: odh, Kind: Switched,
		Effect: "A hardware profile can inject requests and limits that no Pod accepts",
	},
	{
		ID: SwitchKeepsResources, Project: odh, Kind: Switched,
		Effect: "Switching profiles keeps the old resources and erases the user's own scheduling",
	},
	{
		ID: DeletedProfileBlocks, Project: odh, Kind: Modelled,
		Effect: "Deleting a profile blocks every update of its workloads",
	},
	{
		ID: ExistingNamespaceTaken, Project: odh, Kind: Modelled,
		Effect: "A namespace that already existed is marked as generated, so uninstall would delete it",
	},
	{
		ID: NamespaceOutsideCache, Project: odh, Kind: Switched,
		Effect: "A custom namespace is outside the operator's cache, so nothing in it becomes ready",
	},
	{
		ID: WrongKindInMessage, Project: odh, Kind: Modelled,
		Effect: "The message for a missing DSCInitialization blames the DataScienceCluster",
	},
	{
		ID: GatewayBlocksAll, Project: odh, Kind: Switched,
		Effect: "One missing gateway domain blocks every component and every removal",
	},
	{
		ID: TransitionTimeMoves, Project: odh, Kind: Switched,
		Effect: "lastTransitionTime moves on every pass, with no transition",
	},
	{
		ID: AlertRulesMissing, Project: odh, Kind: Modelled,
		Effect: "Alerting fails once MLflow, Spark or models as a service is ready",
	},
	{
		ID: ReservedDSCIName, Project: odh, Kind: Switched,
		Effect: "A DSCInitialization named backup, prometheus or addon-managed-odh-parameters stays Progressing",
	},
	{
		ID: WorkbenchNamespacePinned, Project: odh, Kind: Modelled,
		Effect: "workbenchNamespace is defaulted and fixed before workbenches are enabled",
	},
	{
		ID: QuotaFrozen, Project: odh, Kind: Modelled,
		Effect: "The default ClusterQueue's quota ignores nodes added later",
	},
	{
		ID: KueueOptOutReverted, Project: odh, Kind: Modelled,
		Effect: "Setting one of the two Kueue labels to false does not take a namespace out of Kueue",
	},
	{
		ID: PriorityClassIgnored, Project: odh, Kind: Modelled,
		Effect: "A profile's kueue.priorityClass is accepted and never applied",
	},
	{
		ID: LoopbackLookalike, Project: odh, Kind: Modelled,
		Effect: "Any exporter host that starts with 127. may use plain HTTP",
	},
	{
		ID: SidecarsInjected, Project: odh, Kind: Switched,
		Effect: "A profile's resources, GPUs included, go into sidecars too",
	},
	{
		ID: AnyTextAsBundle, Project: odh, Kind: Switched,
		Effect: "Any text is accepted as a CA bundle",
	},
	{
		ID: DeletingCountsAsReady, Project: odh, Kind: Switched,
		Effect: "A component that is stuck in deletion still counts as ready",
	},
	{
		ID: UnreadableAdmitted, Project: odh, Kind: Switched,
		Effect: "Values that the operator cannot parse, such as a trace retention of 90d, are admitted, and then never picked up",
	},
	{
		ID: ImmutabilityBypassed, Project: odh, Kind: Schema,
		Effect: "An immutable namespace can be changed by removing its parent field and adding it back",
	},
	{
		ID: DeletedComponentStaysGone, Project: odh, Kind: Intermittent,
		Effect: "A component's object that is deleted is sometimes not created again",
	},
	{
		ID: DeprecatedMaaSReenabled, Project: odh, Kind: Schema,
		Effect: "kserve.modelsAsService can be switched on again by removing kserve and adding it back",
	},
	{
		ID: V1WriteMovesMaaS, Project: odh, Kind: Switched,
		Effect: "Any write through v1 gives models as a service one state in both its places, and can switch the AI gateway on",
	},
	{
		ID: V1WriteDropsSettings, Project: odh, Kind: Switched,
		Effect: "Any write through v1 erases the settings of mlflowoperator and the state of mcplifecycleoperator, unless one is Managed",
	},
	{
		ID: SelectorBlocksUpgrade, Project: odh, Kind: Switched,
		Effect: "After an upgrade, Feast is never ready again, since the operator tries to change its Deployment's selector",
	},
	{
		ID: TaggedImageWithPort, Project: kmm, Kind: Modelled,
		Effect: "For host:port/repository:tag, KMM looks for the layers on another registry",
	},
	{
		ID: V1beta1LosesEntries, Project: kmm, Kind: Switched,
		Effect: "A write through v1beta1 loses a PreflightValidation's status entries at random",
	},
	{
		ID: StaleVerification, Project: kmm, Kind: Switched,
		Effect: "A verified Module stays verified after spec.kernelVersion changes",
	},
	{
		ID: FailedPodWaits, Project: kmm, Kind: Switched,
		Effect: "A failed build or sign pod reads as waiting, for ever",
	},
	{
		ID: MissingImageWaits, Project: kmm, Kind: Switched,
		Effect: "A Module whose image does not exist, and is not built, stays InProgress for ever",
	},
	{
		ID: DeletedModuleKeepsEntry, Project: kmm, Kind: Switched,
		Effect: "A deleted Module keeps its entry in a PreflightValidation",
	},
	{
		ID: OneModuleStopsPreflight, Project: kmm, Kind: Switched,
		Effect: "One Module with no moduleLoader, or with a variable that cannot be filled in, keeps every Module from its verdict",
	},
	{
		ID: SecondValidationWaits, Project: kmm, Kind: Switched,
		Effect: "While one PreflightValidation exists, a second one for another kernel stays InProgress",
	},
}

// Find returns the defect with an ID.
func Find(id ID) (Defect, bool) {
	for _, defect := range Table {
		if defect.ID == id {
			return defect, true
		}
	}
	return Defect{}, false
}

// OfKind returns the IDs of one kind, in the table's order.
func OfKind(kind Kind) []ID {
	var ids []ID
	for _, defect := range Table {
		if defect.Kind == kind {
			ids = append(ids, defect.ID)
		}
	}
	return ids
}

// IsIntermittent reports whether the defect shows only some of the time.
func (id ID) IsIntermittent() bool {
	defect, _ := Find(id)
	return defect.Kind == Intermittent
}
