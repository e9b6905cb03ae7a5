<?xml version="1.0" encoding="UTF-8"?>
<!-- A project of its own, not a module of Berth's. scripts/check-artifacts builds and runs it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.example</groupId>
  <artifactId>standalone</artifactId>
  <version>1</version>

  <properties>
    <berth.version>0.2.0</berth.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.berth</groupId>
      <artifactId>berth-core</artifactId>
      <version>${berth.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.berth</groupId>
      <artifactId>berth-slurm</artifactId>
      <version>${berth.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.berth</groupId>
      <artifactId>berth-condor</artifactId>
      <version>${berth.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.berth</groupId>
      <artifactId>berth-apptainer</artifactId>
      <version>${berth.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.berth</groupId>
      <artifactId>berth-jvm</artifactId>
      <version>${berth.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <outputDirectory>target/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>target/standalone-all.jar</outputFile>
              <transformers>
                <!-- Each scheduler's jar lists itself in a service file of the same name. -->
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>standalone.Main</mainClass>
                </transformer>
              </transformers>
              <filters>
                <!-- Bouncy Castle's signatures do not hold for the merged jar, which would not start. -->
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>**/module-info.class</exclude>
                  </excludes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
