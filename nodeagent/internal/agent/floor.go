package agent

// floorNews reports whether the sweep, which chooses the floor's holders, has yet to hear of the
// node's full floor, or that the agent knows that it is a holder.
func (a *Agent) floorNews(now assessment) bool {
	if !now.complete() || now.NodeManagerErr != nil {
		return false
	}
	last, floors := a.pace.reported, now.Inputs.Floors
	return last == nil || last.Inputs.Floors.Full != floors.Full ||
		!floors.HolderSince.IsZero() && !floors.HolderSince.Equal(last.Inputs.Floors.HolderSince)
}

// accountForFloor brings the account up to date if there is such news, and reports whether it must be sent.
func (a *Agent) accountForFloor(now assessment) bool {
	news := a.floorNews(now)
	if news {
		a.book.Sample(now.Time, now.Explanation, now.Snapshot.Containers)
	}
	return news
}
