package llminference

// HTTPRoute is the spec of the Gateway API's kind of that name, without its CEL rules.
type HTTPRoute struct {
	// +kubebuilder:validation:MaxItems=32
	ParentRefs []Parent `json:"parentRefs,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	Hostnames []HostPattern `json:"hostnames,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:default={{matches: {{path: {type: "PathPrefix", value: "/"}}}}}
	Rules []Rule `json:"rules,omitempty"`
}

// Parent is what a route attaches to.
type Parent struct {
	// +kubebuilder:default="gateway.networking.k8s.io"
	Group Group `json:"group,omitempty"`
	// +kubebuilder:default=Gateway
	Kind        Kind       `json:"kind,omitempty"`
	Name        ObjectName `json:"name"`
	Namespace   Namespace  `json:"namespace,omitempty"`
	SectionName DNSName    `json:"sectionName,omitempty"`
	Port        Port       `json:"port,omitempty"`
}

// Rule sends the requests that it matches through filters to backends.
type Rule struct {
	Name DNSName `json:"name,omitempty"`
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:default={{path: {type: "PathPrefix", value: "/"}}}
	Matches []Match `json:"matches,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	Filters []Filter `json:"filters,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	BackendRefs        []WeightedBackend `json:"backendRefs,omitempty"`
	Timeouts           *Timeouts         `json:"timeouts,omitempty"`
	Retry              *Retry            `json:"retry,omitempty"`
	SessionPersistence *Session          `json:"sessionPersistence,omitempty"`
}

// Match describes requests.
type Match struct {
	// +kubebuilder:default={type: "PathPrefix", value: "/"}
	Path *PathMatch `json:"path,omitempty"`
	// +kubebuilder:validation:Enum=GET;HEAD;POST;PUT;DELETE;CONNECT;OPTIONS;TRACE;PATCH
	Method string `json:"method,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Headers []HeaderMatch `json:"headers,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	QueryParams []QueryMatch `json:"queryParams,omitempty"`
}

// PathMatch describes a request's path.
type PathMatch struct {
	// +kubebuilder:validation:Enum=Exact;PathPrefix;RegularExpression
	// +kubebuilder:default=PathPrefix
	Type string `json:"type,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:default="/"
	Value string `json:"value,omitempty"`
}

// Comparison says how text is matched.
type Comparison struct {
	// +kubebuilder:validation:Enum=Exact;RegularExpression
	// +kubebuilder:default=Exact
	Type string `json:"type,omitempty"`
}

// HeaderMatch describes one of a request's headers.
type HeaderMatch struct {
	Comparison `json:",inline"`
	Header     `json:",inline"`
}

// QueryMatch describes one of a request's query parameters.
type QueryMatch struct {
	Comparison `json:",inline"`

	Name Token `json:"name"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Value string `json:"value"`
}

// Backend is where requests go.
type Backend struct {
	Service `json:",inline"`

	Namespace Namespace `json:"namespace,omitempty"`
	Port      Port      `json:"port,omitempty"`
}

// WeightedBackend gets a share of a rule's requests.
type WeightedBackend struct {
	Backend `json:",inline"`

	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +kubebuilder:default=1
	Weight int32 `json:"weight,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	Filters []Filter `json:"filters,omitempty"`
}

// Timeouts bound a whole request, and each try at a backend.
type Timeouts struct {
	Request        Duration `json:"request,omitempty"`
	BackendRequest Duration `json:"backendRequest,omitempty"`
}

// Retry says when a request is sent again.
type Retry struct {
	Codes    []ErrorCode `json:"codes,omitempty"`
	Attempts int         `json:"attempts,omitempty"`
	Backoff  Duration    `json:"backoff,omitempty"`
}

// ErrorCode is the HTTP status of a failure.
// +kubebuilder:validation:Minimum=400
// +kubebuilder:validation:Maximum=599
type ErrorCode int

// Session keeps a client with one backend.
type Session struct {
	// +kubebuilder:validation:Enum=Cookie;Header
	// +kubebuilder:default=Cookie
	Type string `json:"type,omitempty"`
	// +kubebuilder:validation:MaxLength=128
	SessionName     string   `json:"sessionName,omitempty"`
	AbsoluteTimeout Duration `json:"absoluteTimeout,omitempty"`
	IdleTimeout     Duration `json:"idleTimeout,omitempty"`
	CookieConfig    *Cookie  `json:"cookieConfig,omitempty"`
}

// Cookie says how long a session's cookie lasts.
type Cookie struct {
	// +kubebuilder:validation:Enum=Permanent;Session
	// +kubebuilder:default=Session
	LifetimeType string `json:"lifetimeType,omitempty"`
}
