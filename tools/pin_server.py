"""Write kbc/graph/jars.sha256 for a Neo4j release. Needs Maven: python tools/pin_server.py 5.26.30 5.24.0"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

PINS = Path(__file__).parent.parent / "kbc" / "graph" / "jars.sha256"
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>kbc</groupId><artifactId>server</artifactId><version>0</version><dependencies>
<dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version></dependency>
<dependency><groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{}</version>
</dependency></dependencies></project>"""


def main(server: str, browser: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(server, browser))
        options = ["-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true", "-DoutputDirectory=jars"]
        subprocess.run(["mvn", "-q", "-B", "dependency:copy-dependencies", *options], cwd=folder, check=True)
        root = Path(folder, "jars")
        jars = sorted(root.rglob("*.jar"))
        lines = [
            f"{hashlib.sha256(jar.read_bytes()).hexdigest()}  {jar.relative_to(root).as_posix()}\n" for jar in jars
        ]
    PINS.write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
