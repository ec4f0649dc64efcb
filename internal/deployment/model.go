// Package deployment plans and applies template deployments: it orders a manifest's resources,
// works out what each needs, and journals every write so that any process can finish the job.
package deployment
