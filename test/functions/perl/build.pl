use strict;
use File::Copy;

my $source = "$ENV{TEND_SOURCE}/$ENV{TEND_ENTRY}";
system($^X, "-c", $source) == 0 or exit 1;
copy($source, "$ENV{TEND_OUTPUT}/main.pl") or die $!;
