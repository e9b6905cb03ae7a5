# One image serves every host. It idles until `host.sh boot` starts the daemons of a role.
ARG BASE
FROM $BASE
COPY slurm.conf gres.conf slurmdbd.conf /etc/slurm/
COPY condor.conf /etc/condor/config.d/50-testkit
COPY setup.sh host.sh /opt/testkit/
RUN bash /opt/testkit/setup.sh
ENTRYPOINT ["bash", "/opt/testkit/host.sh", "idle"]
