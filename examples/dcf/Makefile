# Compiles the node against an installed DCF, which has include/dcf_interface.h and lib/libdcf.so.
DCF_DIR ?= /usr/local
BIN ?= $(DCF_DIR)/bin
CFLAGS = -O2 -Wall -Wextra -Werror -pthread

$(BIN)/dcf-kv: node.c store.c store.h
	mkdir -p $(BIN)
	$(CC) $(CFLAGS) -isystem $(DCF_DIR)/include -o $@ node.c store.c -L$(DCF_DIR)/lib -Wl,-rpath,$(DCF_DIR)/lib -ldcf
