// Package spark runs whole, stock Spark distributions for tests and benchmarks: on a
// standalone cluster on loopback, a hadoop.Cluster or a kube.Server, with jobs that
// really run out of memory and have a known answer.
//
//	dist, err := spark.Fetch(ctx, spark.Version(), progress)
//	cluster, err := dist.StartStandalone(ctx, spark.StandaloneOptions{Dir: dir}) // or spark.YARN(hadoopCluster)
//	defer cluster.Close()
//	jar, err := spark.Plugin(ctx)
//
//	workload := spark.Workload{Kind: spark.Skew, Memory: 320, Partition: 3}
//	command, err := dist.Command(ctx, spark.Submission{Dir: jobDir, Cluster: cluster, Workload: workload, Plugin: jar})
//	run, err := command.Start() // or command.Start(headroom, "spark", "submit", "--")
//	defer run.Kill()
//	result, err := run.Wait(ctx) // Compare result.Answer with workload.Answer().
//	events, err := run.Events()  // events.Escalations, events.Tasks, ...
//
// [Submission] lists the settings that a job gets. [Start] is a short cut for tests of
// eviction: a job on YARN that keeps its executors busy until it is told to finish.
package spark
