#!/bin/bash
# Starts one member. Each argument is a setting, as --name=value. At the first start the first host makes the
# database and commits alone, until the others have copied it. The image's own entrypoint cannot set up DCF.
set -eu
export GAUSSHOME=/usr/local/opengauss
export PATH=$GAUSSHOME/bin:$PATH LD_LIBRARY_PATH=$GAUSSHOME/lib
LOGS=/var/lib/opengauss/dcf_log

retry() {
  for _ in $(seq 120); do
    "$@" && return
    sleep 1
  done
  return 1
}

# shellcheck disable=SC2317 # It is called through another function.
accepts_login() {
  gsql -h "$1" -d postgres -U "$GS_USERNAME" -W "$GS_PASSWORD" -c 'SELECT 1'
}

initialise() {
  gs_initdb -D "$PGDATA" --nodename=gaussdb -w "$GS_PASSWORD" -c
  local setting number=0
  {
    for setting in "${@#--}"; do echo "${setting%%=*} = '${setting#*=}'"; done
    echo "dcf_data_path = '$PGDATA/dcf_data'"
    echo "dcf_log_path = '$LOGS'"
    echo "listen_addresses = '*'"
    echo "logging_collector = off"
    # PostgreSQL's clients cannot do openGauss's SHA-256 login.
    echo "password_encryption_type = 0"
    for peer in $PEERS; do
      echo "replconninfo$((++number)) = 'localhost=$HOST localport=21001 localheartbeatport=21005" \
        "localservice=21004 remotehost=$peer remoteport=21001 remoteheartbeatport=21005 remoteservice=21004'"
    done
  } >>"$PGDATA/postgresql.conf"
  {
    for peer in $HOST $PEERS; do echo "host all omm $peer/32 trust"; done
    echo "host all all 0.0.0.0/0 md5"
  } >>"$PGDATA/pg_hba.conf"
}

found_cluster() {
  gs_ctl start -D "$PGDATA" -M standby
  retry gs_ctl setrunmode -D "$PGDATA" -x minority -v 1
  retry gsql -d postgres -c "CREATE USER $GS_USERNAME SYSADMIN PASSWORD '$GS_PASSWORD'"
  for peer in $PEERS; do retry accepts_login "$peer"; done
  gs_ctl setrunmode -D "$PGDATA" -x normal
}

join_cluster() {
  gs_ctl start -D "$PGDATA" -M standby
  retry accepts_login "$FIRST_HOST"
  gs_ctl build -D "$PGDATA" -b full
}

if [ -s "$PGDATA/PG_VERSION" ]; then
  # The file is left by a server that was killed, and names a process of the container's last life.
  rm -f "$PGDATA/postmaster.pid"
  gs_ctl start -D "$PGDATA" -M standby
else
  initialise "$@"
  if [ "$HOST" = "$FIRST_HOST" ]; then found_cluster; else join_cluster; fi
fi

# DCF writes its run log to a file. Show it for as long as the server lives.
tail --pid="$(head -n 1 "$PGDATA/postmaster.pid")" -n 0 -q -F "$LOGS"/run/*.rlog
exit 1
