/*
 * usage: floor ROOT
 * The least that any tool must do: read each KFD node's properties and its memory bank.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool read_file(int root, int node, const char *name)
{
	char path[128], text[4096];

	snprintf(path, sizeof path, "sys/class/kfd/kfd/topology/nodes/%d/%s", node, name);
	const int fd = openat(root, path, O_RDONLY);

	return fd >= 0 && read(fd, text, sizeof text) > 0 && !close(fd);
}

int main(int argc, char **argv)
{
	const int root = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	int node = 0;

	while (read_file(root, node, "properties"))
		(void)read_file(root, node++, "mem_banks/0/properties");
	printf("%d\n", node);
	return !node;
}
