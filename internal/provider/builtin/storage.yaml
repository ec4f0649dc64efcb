owner: {segment: b, field: projectNumber}
