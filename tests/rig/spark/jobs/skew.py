"""The chosen partitions hold much memory in their Python workers. See Plan.java for the arguments."""

import sys
import time
from operator import add
from pathlib import Path

from pyspark import SparkContext
from pyspark.resource import ExecutorResourceRequests, ResourceProfileBuilder, TaskResourceRequests

MIB = 1 << 20

args = dict(arg.split("=", 1) for arg in sys.argv[1:])
directory = Path(args["dir"])
plan = {name: int(value) for name, value in args.items() if value.isdigit()}


def work(partition):
    time.sleep(plan["work"] / 1000)
    return (partition + 1) ** 2


def work_with_memory(partition):
    chosen = 0 <= partition - plan["partition"] < plan["width"]
    ballast = [b"\x01" * MIB for _ in range(plan["memory"] if chosen else 0)]
    return work(partition) + sum(block[-1] for block in ballast)


def own_profile(conf):
    executor = (
        ExecutorResourceRequests()
        .cores(int(conf.get("spark.executor.cores")))
        .memory(conf.get("spark.executor.memory"))
        .memoryOverhead(conf.get("spark.executor.memoryOverhead"))
        .pysparkMemory(f"{plan['profile']}m")
    )
    return ResourceProfileBuilder().require(executor).require(TaskResourceRequests().cpus(1)).build


with SparkContext() as spark:
    (directory / "app").write_text(spark.applicationId)

    def stage(task, profile=None):
        rdd = spark.parallelize(range(plan["tasks"]), plan["tasks"]).map(task)
        return (rdd.withResources(profile) if profile else rdd).reduce(add)

    answer = sum(stage(work) for _ in range(plan["before"]))
    answer += stage(work_with_memory, own_profile(spark.getConf()) if plan["profile"] else None)
    answer += sum(stage(work) for _ in range(plan["after"]))
    (directory / "answer").write_text(str(answer))
    print(f"answer={answer}")
