package reports

// TopicMigrated is the topic of a note on what an upgrade has carried over into another form.
const TopicMigrated = "migrated"

// Patches are the edits that cure the findings of an upgrade, as unified diffs.
type Patches struct {
	// Folder is where they apply, from the folder in which odhsim ran.
	Folder string `json:"folder"`
	// Before is for while the old release runs. After goes on top of it, once the new release does.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// The files of the patches.
const (
	BeforePatchFile = "before-upgrade.patch"
	AfterPatchFile  = "after-upgrade.patch"
)

// patchHeading starts each file. Both patch and git apply pass over it.
const patchHeading = "# Edits that odhsim upgrade suggests\n"

func (p *Patches) files() []File {
	var files []File
	if p != nil && p.Before != "" {
		files = append(files, fileOf(BeforePatchFile, []byte(patchHeading+p.Before)))
	}
	if p != nil && p.After != "" {
		files = append(files, fileOf(AfterPatchFile, []byte(patchHeading+p.After)))
	}
	return files
}
