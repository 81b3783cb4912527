import org.apache.spark.resource.{ExecutorResourceRequests, ResourceProfileBuilder, TaskResourceRequests}

/** The chosen partitions hold much of the heap, if asked on executors of the stage's own. */
object ScalaSkew {
  def main(args: Array[String]): Unit = {
    val plan = new Plan(args)
    plan.run { java =>
      val spark = java.sc
      val tasks = plan.get("tasks")
      val stage = spark.parallelize(0 until tasks, tasks).map(plan.workOnHeap)
      if (plan.get("profile") > 0) {
        val executor = new ExecutorResourceRequests()
          .cores(spark.getConf.getInt("spark.executor.cores", 1))
          .memory(s"${plan.get("profile")}m")
          .memoryOverhead(spark.getConf.get("spark.executor.memoryOverhead"))
        val task = new TaskResourceRequests().cpus(1)
        stage.withResources(new ResourceProfileBuilder().require(executor).require(task).build())
      }
      stage.reduce(_ + _)
    }
  }
}
