"""Kiln in a program that loads it, unloads it and forks. loader.c takes the steps."""
from support.programs import BUILD, Case


class HostCase(Case):
    def take(self, host: str, steps: str, policy: str = "passive") -> None:
        self.call(BUILD / "bin" / host, BUILD / "lib/libkiln.so", *steps.split(),
                  OMP_NUM_THREADS="2", OMP_WAIT_POLICY=policy)


class Unloading(HostCase):
    def test_after_a_threaded_run(self) -> None:
        self.take("plain_host", "load run unload load run unload", policy="active")


class Forking(HostCase):
    def test_after_kilns_own_team(self) -> None:
        self.take("plain_host", "load run fork run fork run")

    def test_after_the_hosts_team(self) -> None:
        self.take("openmp_host", "load fork run")

    def test_before_kiln_is_loaded(self) -> None:
        self.take("openmp_host", "fork load run")
