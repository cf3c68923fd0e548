package defects

// Kinds and fields that several symptoms speak of.
const (
	dsc       = "DataScienceCluster"
	dsci      = "DSCInitialization"
	preflight = "PreflightValidation"
	workload  = "Notebook|InferenceService|LLMInferenceService"
	component = "Dashboard|DataSciencePipelines|FeastOperator|Kserve|Kueue|LlamaStackOperator|MLflowOperator|ModelController|" +
		"ModelRegistry|ModelsAsService|Ray|SparkOperator|Trainer|TrainingOperator|TrustyAI|Workbenches|AIGateway|MCPLifecycleOperator|OGX"

	// wholeObject matches only the empty field.
	wholeObject    = "()"
	anyCondition   = `status\.conditions\[\w+\]`
	statesNotInV1  = `(spec|status)\.components\.(trainer|mlflowoperator|sparkoperator)\.managementState`
	kindsNotInV1   = "Trainer|MLflowOperator|SparkOperator"
	immutableInDSC = `spec\.components\.workbenches\.workbenchNamespace`
	// oldMaaS is the deprecated place of models as a service, and maasStates are the states that v1 folds into it.
	oldMaaS    = `spec\.components\.kserve\.modelsAsService`
	maasStates = `spec\.components\.(kserve\.modelsAsService|aigateway|aigateway\.modelsAsAService)\.managementState`
	// settingsNotInV1 are what the guard on v1 writes does not look at.
	settingsNotInV1 = `spec\.components\.(mlflowoperator\.(gateway(\.domain)?|gatewayName|sectionTitle)|` +
		`mcplifecycleoperator\.managementState)`
	// immutableInDSCI are the two namespaces that a transition rule guards.
	immutableInDSCI = `spec\.applicationsNamespace|spec\.monitoring\.namespace`
	// parsedInDSCI are the fields that the schema takes as text, and the operator as a duration or a quantity.
	parsedInDSCI = `spec\.monitoring\.(traces\.storage\.retention|metrics\.storage\.size|metrics\.resources\.\w+)`

	anyEntry = `status\.modules\[[^\]]*\]`
	// wholeEntry is one or all of a PreflightValidation's entries, as opposed to a field in one.
	wholeEntry = `all of status(\.crStatuses(\[[^\]]*\]|\.[\w-]+)?)?`

	unguardedRule = `.*no such key: (metrics|storage|traces) evaluating rule: ` +
		`(Alerting configuration requires|CollectorReplicas can only).*`
	unparsedValue = `.*conversion webhook for dscinitialization.* failed: (time: |.*quantit).*`
	invalidLimit  = `.*containers\[\d+\]\.resources\.(requests|limits)(\[[^\]]*\])?: .*` +
		`(must be equal to .* limit|Limit must be set|must be less than or equal to .* limit|` +
		`must be greater than or equal to 0|must be an integer).*`
)

// Writes that set off several symptoms.
var (
	v1Write           = pattern{Kind: dsc, Version: "v1"}
	kueueManaged      = pattern{Kind: dsc, Version: "v2", Field: `spec\.components\.kueue\.managementState`, Value: "Managed"}
	profileNamed      = pattern{Kind: workload, Field: `metadata\.annotations\[opendatahub\.io/hardware-profile-name\]`}
	workloadChanged   = pattern{Kind: workload, Field: wholeObject, Value: "patch|update|apply"}
	customNamespace   = pattern{Kind: dsci, Field: immutableInDSCI}
	v1beta1Write      = pattern{Kind: preflight, Version: "v1beta1"}
	componentDeletion = pattern{Kind: component, Field: wholeObject, Value: "delete"}
)

// symptoms says how each defect shows. A failure is put down to a defect only if it fits one of these: in a scenario
// that has the defect's tag, and among a campaign's findings. They play no part in a campaign's search.
// A modelled defect has none, since its scenario states what happens, and passes.
var symptoms = map[ID][]symptom{
	V1WriteDropsComponents: {
		{after: v1Write, shows: pattern{Kind: dsc, Field: statesNotInV1, Value: "Removed"}},
		{after: v1Write, shows: pattern{Kind: dsc, Field: `status\.conditions\[(` + kindsNotInV1 + `)Ready\]`, Value: "False Removed.*"}},
		{after: v1Write, shows: pattern{Kind: kindsNotInV1, Field: wholeObject, Value: Absent}},
		{shows: pattern{Invariant: "older-clients", Kind: dsc, Field: statesNotInV1, Value: `.* through v1 .* to "Removed"`}},
	},
	KueueManagedAdmitted: {
		{answering: kueueManaged, shows: pattern{Kind: dsc, Field: wholeObject, Value: Admitted}},
		{after: kueueManaged, shows: pattern{Kind: dsc + "|Kueue", Field: `status\.conditions\[\w*Ready\]`, Value: "(?i)False .*kueue.*"}},
		{shows: pattern{Invariant: "versions-agree", Kind: dsc, Value: "v2 admits what v1 refuses: .*Managed is no longer supported.*"}},
	},
	UnguardedRules: {
		{shows: pattern{Kind: dsci, Field: wholeObject, Value: unguardedRule}},
		{shows: pattern{Invariant: "rules-evaluate", Kind: dsci, Field: `spec\.monitoring`, Value: unguardedRule}},
	},
	ExportersDropped: {{
		after: pattern{Kind: dsci, Field: `spec\.monitoring\.metrics\.exporters.+`},
		shows: pattern{Kind: "Monitoring", Field: `spec\.metrics(\.exporters.*)?`, Value: "null"},
	}},
	InvalidInjection: {
		{after: profileNamed, shows: pattern{Kind: workload, Value: invalidLimit}},
		{shows: pattern{Invariant: "valid-pod", Kind: "HardwareProfile", Value: invalidLimit}},
	},
	SwitchKeepsResources: {{
		after: workloadChanged, answering: profileNamed,
		shows: pattern{Kind: workload, Field: `spec\..*\.(resources|tolerations|nodeSelector)\b.*`},
	}},
	NamespaceOutsideCache: {{
		after: customNamespace,
		shows: pattern{Field: anyCondition, Value: "False .*unknown namespace for the cache.*"},
	}},
	GatewayBlocksAll: {{
		after: pattern{Kind: "GatewayConfig|Ingress"},
		shows: pattern{Kind: component, Field: wholeObject, Value: Absent + "|.* still exists"},
	}},
	TransitionTimeMoves: {
		{shows: pattern{Kind: dsc, Field: anyCondition + `\.lastTransitionTime`, Value: `\d{4}-.*`}},
		{shows: pattern{Invariant: "transition-times", Kind: dsc, Field: `status\.conditions\[\*\]\.lastTransitionTime`}},
	},
	ReservedDSCIName: {{
		after: pattern{Kind: dsci, Field: `metadata\.name`, Value: "backup|prometheus|addon-managed-odh-parameters"},
		shows: pattern{Kind: dsci, Field: `status\.phase`, Value: "Progressing"},
	}},
	SidecarsInjected: {{
		after: pattern{Kind: workload, Field: `.*\.containers\[1\]\.name`}, answering: profileNamed,
		shows: pattern{Kind: workload, Field: `spec\..*\bcontainers\b.*\.resources\b.*`},
	}},
	AnyTextAsBundle: {{
		answering: pattern{Kind: dsci, Field: `spec\.trustedCABundle\.customCABundle`, Value: ".+"},
		shows:     pattern{Kind: dsci, Field: wholeObject, Value: Admitted},
	}},
	DeletingCountsAsReady: {{
		after: pattern{Kind: component, Field: `metadata\.finalizers.+`}, answering: componentDeletion,
		shows: pattern{Kind: dsc, Field: `status\.conditions\[\w*Ready\]`, Value: "True.*"},
	}},
	UnreadableAdmitted: {
		{
			answering: pattern{Kind: dsci, Version: "v2", Field: parsedInDSCI},
			shows:     pattern{Kind: dsci, Field: wholeObject, Value: Admitted},
		},
		{shows: pattern{Kind: dsci, Field: wholeObject, Value: unparsedValue}},
		{shows: pattern{Invariant: "versions-agree|reads-back", Kind: dsci, Value: unparsedValue}},
	},
	ImmutabilityBypassed: {
		{
			after: pattern{Kind: dsci, Value: "null|update"}, answering: customNamespace,
			shows: pattern{Kind: dsci, Field: wholeObject, Value: Admitted},
		},
		{
			after: pattern{Kind: dsc, Value: "null|update"}, answering: pattern{Field: immutableInDSC},
			shows: pattern{Kind: dsc, Field: wholeObject, Value: Admitted},
		},
		{shows: pattern{Invariant: "immutable-fields", Kind: dsci, Field: immutableInDSCI}},
		{shows: pattern{Invariant: "immutable-fields", Kind: dsc, Field: immutableInDSC}},
	},
	DeletedComponentStaysGone: {{
		answering: componentDeletion,
		shows:     pattern{Kind: component, Field: wholeObject, Value: Absent},
	}},
	DeprecatedMaaSReenabled: {
		{
			after:     pattern{Kind: dsc, Value: "null|update"},
			answering: pattern{Field: oldMaaS + `\.managementState`, Value: "Managed"},
			shows:     pattern{Kind: dsc, Field: wholeObject, Value: Admitted},
		},
		{shows: pattern{Invariant: "immutable-fields", Kind: dsc, Field: oldMaaS}},
	},
	V1WriteMovesMaaS: {
		{after: v1Write, shows: pattern{Kind: dsc, Field: maasStates, Value: "Managed|Removed"}},
		{shows: pattern{Invariant: "older-clients", Kind: dsc, Field: maasStates, Value: `.* through v1 .* to "(Managed|Removed)"`}},
	},
	V1WriteDropsSettings: {
		{after: v1Write, shows: pattern{Kind: dsc, Field: settingsNotInV1, Value: "null"}},
		{shows: pattern{Invariant: "older-clients", Kind: dsc, Field: settingsNotInV1, Value: `.* through v1 .* to null.*`}},
	},
	SelectorBlocksUpgrade: {
		{shows: pattern{Kind: "FeastOperator", Field: anyCondition, Value: `False .*spec\.selector: .*field is immutable`}},
		{shows: pattern{Invariant: "upgrades-like-fresh", Kind: dsc, Value: "after an upgrade, FeastOperator condition .*"}},
	},
	V1beta1LosesEntries: {
		{after: v1beta1Write, shows: pattern{Kind: preflight, Field: `status\.(crStatuses|modules)\b.*`, Value: "null"}},
		{shows: pattern{
			Invariant: "older-clients", Kind: preflight, Field: `status\.crStatuses`,
			Value: ".* through v1beta1 .* loses " + wholeEntry,
		}},
		{shows: pattern{Invariant: "round-trip", Kind: preflight, Value: ".* through v1beta1, .* as " + wholeEntry + " did"}},
	},
	StaleVerification: {{
		answering: pattern{Kind: preflight, Field: `spec\.kernelVersion`},
		shows:     pattern{Kind: preflight, Field: anyEntry, Value: "True Done .*"},
	}},
	FailedPodWaits: {{
		shows: pattern{Kind: preflight, Field: anyEntry, Value: "False .*Waiting for (build|sign) verification.*"},
	}},
	MissingImageWaits: {{shows: pattern{Kind: preflight, Field: anyEntry, Value: "InProgress Image .*"}}},
	DeletedModuleKeepsEntry: {{
		answering: pattern{Kind: "Module", Field: wholeObject, Value: "delete"},
		shows:     pattern{Kind: preflight, Field: `status\.modules`, Value: `\[.+\]`},
	}},
	OneModuleStopsPreflight: {{shows: pattern{Kind: preflight, Field: anyEntry, Value: "null"}}},
	SecondValidationWaits:   {{shows: pattern{Kind: preflight, Field: anyEntry, Value: "InProgress Image .*"}}},
}
