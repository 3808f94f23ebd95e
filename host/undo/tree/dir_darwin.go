package tree

const noAccessTime = 0
