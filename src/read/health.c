/* Reads the files that tell of a card's health. */
#include "read.h"

void health_read(struct reader *r)
{
	(void)r;
}
