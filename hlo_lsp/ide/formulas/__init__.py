"""What one instruction computes, element by element: `g[i,j,k] = table[ids[i,j,0], k]`."""
