# The test cluster's image, as both an emulator and the disk of the machine that it emulates.
ARG BASE
FROM $BASE
COPY install.sh /opt/strict/
RUN bash /opt/strict/install.sh
# These reach the guest on a second disk, so that a change to them does not repeat the step above.
COPY emulate.sh guest.sh /opt/strict/
ENTRYPOINT ["bash", "/opt/strict/emulate.sh"]
