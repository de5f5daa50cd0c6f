"""Many machines at once: a case for each, and one roll-up.

Three kinds of process take part. The command's own hands out machines (`dispatch`) and alone changes the output folder
(`store`). A Dask worker supervises attempts (`attempt`), and never opens evidence. Each attempt is a child of its
worker (`examine`), so that a crash takes nothing else with it.
"""
