package sandbox

import "slices"

// listedRegions are a few of Google's. Every other works too.
var listedRegions = []string{"asia-east1", "europe-west1", "us-central1", "us-east1", "us-west1"}

// listLocations adds those in which the project has something, since Google lists every location that it serves.
func listLocations(c *call) (any, error) {
	ids := slices.Concat(listedRegions, c.store.ids(c.path))
	slices.Sort(ids)
	return locationList(c, slices.Compact(ids)), nil
}

// locationList answers a list of locations with the given ones.
func locationList(c *call, ids []string) object {
	var locations []any
	for _, id := range ids {
		locations = append(locations, object{"name": c.path + "/" + id, "locationId": id})
	}
	return object{"locations": locations}
}

// listPlaces lists Compute's regions or, given their suffixes, its zones.
func listPlaces(suffixes ...string) handler {
	return func(c *call) (any, error) {
		var items []any
		for _, region := range listedRegions {
			for _, suffix := range suffixes {
				items = append(items, c.view(impliedCompute(c, c.path+"/"+region+suffix)))
			}
		}
		return object{"kind": c.kindName(c.responseSchema()), "items": items}, nil
	}
}
