<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.berth</groupId>
    <artifactId>berth-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>berth-core</artifactId>
  <name>Berth core</name>
  <description>The API, the transports, the engine and the direct scheduler.</description>

  <dependencies>
    <!--
      sshj brings three BouncyCastle jars (10.8 MB), and none can be excluded:
      - bcprov has the chacha20-poly1305 cipher, and Argon2 for PuTTY v3 keys with a passphrase.
      - bcpkix opens PEM keys with a passphrase, as ssh-keygen wrote them by default before 7.8.
      - bcutil is required by bcpkix's module, so a JVM that resolves that would not start.
    -->
    <dependency>
      <groupId>com.hierynomus</groupId>
      <artifactId>sshj</artifactId>
      <version>0.41.2</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.23.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
      <version>1.28.0</version>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.22.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
