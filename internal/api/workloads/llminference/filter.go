package llminference

// Filter changes a request or its response.
type Filter struct {
	// +kubebuilder:validation:Enum=RequestHeaderModifier;ResponseHeaderModifier;RequestMirror;RequestRedirect;URLRewrite;ExtensionRef
	Type                   string       `json:"type"`
	RequestHeaderModifier  *HeaderEdits `json:"requestHeaderModifier,omitempty"`
	ResponseHeaderModifier *HeaderEdits `json:"responseHeaderModifier,omitempty"`
	RequestMirror          *Mirror      `json:"requestMirror,omitempty"`
	RequestRedirect        *Redirect    `json:"requestRedirect,omitempty"`
	URLRewrite             *Rewrite     `json:"urlRewrite,omitempty"`
	ExtensionRef           *Extension   `json:"extensionRef,omitempty"`
}

// HeaderEdits changes headers.
type HeaderEdits struct {
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Set []Header `json:"set,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Add []Header `json:"add,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	Remove []string `json:"remove,omitempty"`
}

// Header is one HTTP header.
type Header struct {
	Name Token `json:"name"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Value string `json:"value"`
}

// Mirror copies some of the requests to another backend.
type Mirror struct {
	BackendRef Backend `json:"backendRef"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Percent  int32     `json:"percent,omitempty"`
	Fraction *Fraction `json:"fraction,omitempty"`
}

// Fraction is a share of the requests.
type Fraction struct {
	// +kubebuilder:validation:Minimum=0
	Numerator int32 `json:"numerator"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=100
	Denominator int32 `json:"denominator,omitempty"`
}

// Rewrite changes a request's URL.
type Rewrite struct {
	Hostname DNSName   `json:"hostname,omitempty"`
	Path     *PathEdit `json:"path,omitempty"`
}

// Redirect answers with another URL.
type Redirect struct {
	Rewrite `json:",inline"`

	// +kubebuilder:validation:Enum=http;https
	Scheme string `json:"scheme,omitempty"`
	Port   Port   `json:"port,omitempty"`
	// +kubebuilder:validation:Enum=301;302
	// +kubebuilder:default=302
	StatusCode int `json:"statusCode,omitempty"`
}

// PathEdit replaces a path, or its start.
type PathEdit struct {
	// +kubebuilder:validation:Enum=ReplaceFullPath;ReplacePrefixMatch
	Type string `json:"type"`
	// +kubebuilder:validation:MaxLength=1024
	ReplaceFullPath string `json:"replaceFullPath,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	ReplacePrefixMatch string `json:"replacePrefixMatch,omitempty"`
}

// Extension names a filter that a gateway defines itself.
type Extension struct {
	Group Group      `json:"group"`
	Kind  Kind       `json:"kind"`
	Name  ObjectName `json:"name"`
}
