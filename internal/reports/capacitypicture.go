package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// mostCards is how many nodes of a pool are drawn large. A larger pool is drawn as a map first.
	mostCards = 16
	// mostTiles is how many nodes a map shows one by one. Beyond that, idle nodes that look alike share a tile.
	mostTiles = 1000
	// mostCells is how many of a node's devices of one kind are drawn one by one. Beyond that, a cell stands for several.
	mostCells = 64
	// mostShares is how many holders are named beside a pool.
	mostShares = 12
	// hues is the number of colours that capacity.css has for holders. The number in a cell is what tells them apart.
	hues = 6
)

// A picture is a Capacity laid out for the page.
type picture struct {
	*Capacity
	Rows     []pictureRow
	Drawn    []poolPicture
	Lines    []queuePicture
	Unqueued []pictureRow
}

// A pictureRow is a workload with the number that stands for it.
type pictureRow struct {
	Workload
	Mark holderMark
}

// A holderMark stands for a workload. Its Number is 0 for a holder that is no user's workload.
type holderMark struct {
	Number int
	Name   string
}

// Hue picks one of the colours.
func (m holderMark) Hue() int { return m.Number % hues }

type poolPicture struct {
	Pool
	// Cards are the nodes that are drawn large, and Tiles are those of the map, if the pool has one.
	Cards []nodePicture
	Tiles []nodePicture
	// Shares say who holds the pool's devices, and Unnamed counts the holders that are left out.
	Shares  []poolShare
	Unnamed int
}

type poolShare struct {
	Mark  holderMark
	Count int64
}

type nodePicture struct {
	Node
	// Alike counts the further nodes that it stands for.
	Alike  int
	Strips []deviceStrip
	// Guests run on the node, and hold none of its devices.
	Guests []holderMark
}

type deviceStrip struct {
	Devices
	Cells []deviceCell
}

// A deviceCell is one device, or Count like ones. Its State is held, free, unhealthy or closed.
type deviceCell struct {
	State  string
	Holder holderMark
	Count  int64
	// Failed is set for a device that a pod still holds.
	Failed bool
}

type queuePicture struct {
	Queue
	Line []waiterPicture
}

type waiterPicture struct {
	Waiter
	Row pictureRow
}

func pictureOf(c *Capacity) picture {
	p := picture{Capacity: c}
	rows := map[Ref]pictureRow{}
	guests := map[string][]pictureRow{}
	for i, workload := range c.Workloads {
		row := pictureRow{Workload: workload, Mark: holderMark{Number: i + 1, Name: workload.Ref.String()}}
		rows[workload.Ref] = row
		p.Rows = append(p.Rows, row)
		for _, place := range workload.Places {
			guests[place.Node] = append(guests[place.Node], row)
		}
	}
	for _, pool := range c.Pools {
		var nodes []nodePicture
		for _, node := range pool.Nodes {
			nodes = append(nodes, drawNode(node, rows, guests[node.Name]))
		}
		p.Drawn = append(p.Drawn, drawPool(pool, nodes))
	}
	queued := map[Ref]bool{}
	for _, queue := range c.Queues {
		drawn := queuePicture{Queue: queue}
		for _, waiter := range queue.Waiting {
			queued[waiter.Workload] = true
			drawn.Line = append(drawn.Line, waiterPicture{Waiter: waiter, Row: rows[waiter.Workload]})
		}
		p.Lines = append(p.Lines, drawn)
	}
	p.Unqueued = slices.DeleteFunc(slices.Clone(p.Rows), func(row pictureRow) bool { return row.Reason == nil || queued[row.Ref] })
	return p
}

func drawPool(pool Pool, nodes []nodePicture) poolPicture {
	drawn := poolPicture{Pool: pool, Cards: nodes}
	if len(nodes) > mostCards {
		drawn.Cards = foldIdleNodes(nodes)
		drawn.Tiles = nodes
	}
	if len(nodes) > mostTiles {
		drawn.Tiles = drawn.Cards
	}
	shares := sharesOf(nodes)
	drawn.Shares = shares[:min(len(shares), mostShares)]
	drawn.Unnamed = len(shares) - len(drawn.Shares)
	return drawn
}

// sharesOf puts the largest holder first.
func sharesOf(nodes []nodePicture) []poolShare {
	counts := map[holderMark]int64{}
	for _, node := range nodes {
		for _, strip := range node.Strips {
			for _, cell := range strip.Cells {
				counts[cell.Holder] += cell.Count
			}
		}
	}
	delete(counts, holderMark{})
	var shares []poolShare
	for mark, count := range counts {
		shares = append(shares, poolShare{Mark: mark, Count: count})
	}
	slices.SortFunc(shares, func(a, b poolShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Mark.Number, b.Mark.Number), cmp.Compare(a.Mark.Name, b.Mark.Name))
	})
	return shares
}

// Caption names a kind of device in few words. The pool's totals have the full name of the resource.
func (s deviceStrip) Caption() string {
	name := string(s.Unit) + "s"
	_, shortName, _ := strings.Cut(s.Resource, "/")
	switch {
	case s.DRA:
		return name + " (DRA)"
	case shortName != "gpu":
		return name + " (" + strings.TrimPrefix(shortName, "mig-") + ")"
	}
	return name
}

// foldIdleNodes lets the first of the nodes that run no workload stand for those that look the same.
func foldIdleNodes(nodes []nodePicture) []nodePicture {
	var folded []nodePicture
	firstWithLook := map[string]int{}
	for _, node := range nodes {
		isIdle := len(node.Guests) == 0 && !slices.ContainsFunc(node.Devices, func(d Devices) bool { return d.Used > 0 })
		if !isIdle {
			folded = append(folded, node)
			continue
		}
		look := fmt.Sprint(node.Unavailable, node.Taints, node.CPU.Total, node.Memory.Total, node.Devices)
		first, seen := firstWithLook[look]
		if seen {
			folded[first].Alike++
			continue
		}
		firstWithLook[look] = len(folded)
		folded = append(folded, node)
	}
	return folded
}

func drawNode(node Node, rows map[Ref]pictureRow, running []pictureRow) nodePicture {
	drawn := nodePicture{Node: node}
	holds := map[Ref]bool{}
	for _, devices := range node.Devices {
		drawn.Strips = append(drawn.Strips, deviceStrip{Devices: devices, Cells: cellsOf(devices, rows)})
		for _, holder := range devices.Holders {
			holds[holder.Workload] = true
		}
	}
	for _, row := range running {
		if !holds[row.Ref] {
			drawn.Guests = append(drawn.Guests, row.Mark)
		}
	}
	return drawn
}

// cellsOf puts the held devices first. The API does not say which of a plugin's devices a pod has, nor which one has failed.
func cellsOf(devices Devices, rows map[Ref]pictureRow) []deviceCell {
	var runs []deviceCell
	for _, holder := range devices.Holders {
		mark := holderMark{Number: rows[holder.Workload].Mark.Number, Name: holder.Workload.String()}
		runs = append(runs, deviceCell{State: "held", Holder: mark, Count: holder.Count})
	}
	unheld := max(0, devices.Total-devices.Used-devices.Free)
	unhealthy := min(devices.Unhealthy, unheld)
	runs = append(runs,
		deviceCell{State: "free", Count: devices.Free},
		deviceCell{State: "closed", Count: unheld - unhealthy},
		deviceCell{State: "unhealthy", Count: unhealthy},
	)
	runs = slices.DeleteFunc(runs, func(run deviceCell) bool { return run.Count <= 0 })
	if max(devices.Total, devices.Used) > mostCells {
		return runs
	}
	var cells []deviceCell
	for _, run := range runs {
		for range min(run.Count, mostCells) {
			cells = append(cells, deviceCell{State: run.State, Holder: run.Holder, Count: 1})
		}
	}
	for i := range min(devices.Unhealthy-unhealthy, int64(len(cells))) {
		cells[i].Failed = true
	}
	return cells
}

// Summary says in words what the tile of a node shows.
func (n nodePicture) Summary() string {
	text := n.Name
	if n.Alike > 0 {
		text += " and " + counted(n.Alike, "like node")
	}
	if n.Unavailable != "" {
		text += ", " + n.Unavailable
	}
	for _, devices := range n.Devices {
		text += fmt.Sprintf("; %d of %d %s held", devices.Used, devices.Total, devices.Resource)
		for _, holder := range devices.Holders {
			text += fmt.Sprintf(", %d by %s", holder.Count, holder.Workload)
		}
	}
	return text
}

// percent returns how much of a bar is filled.
func percent(used, total int64) int64 {
	if total <= 0 {
		return 0
	}
	return min(100, int64(100*float64(used)/float64(total)))
}
