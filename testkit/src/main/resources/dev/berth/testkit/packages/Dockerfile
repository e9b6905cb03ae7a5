# The slow half of the image. It is cached on its own, so that a change of settings does not repeat it.
ARG BASE
FROM $BASE
ARG SUITE
COPY install.sh /
RUN bash /install.sh $SUITE && rm /install.sh
